"""The exports that are meant to leave the clinic: the model, the plots and the report."""

import base64
from collections.abc import Mapping

import jinja2
from markupsafe import Markup

from bal_desktop.assets import asset
from bal_desktop.atomic import check_folder, whole_folder, write_whole
from bal_desktop.evaluation import Estimate
from bal_desktop.exports.description import describe, plots_of
from bal_desktop.exports.job import Job
from bal_desktop.figures import rendered
from bal_desktop.reports.external.pool_record import PoolRecord
from bal_desktop.text.wording import percent
from bal_desktop.training.model_io import save_model
from bal_desktop.training.results import Trained

REPORT_SIGNATURE = b'<meta name="generator" content="BAL Desktop">'
PLOT_DPI = 300
MARKDOWN_SIGNS = "\\`*_[]<>|&!#~$"


def export_model(job: Job) -> str:
    """Write a folder that predicts by itself, with a model card, and return what its probabilities assume."""
    job.check_outside_pool()
    check_folder(job.target, "model")

    def write(trained: Trained) -> str:
        card = _fill_template("model_card.md", describe(job.state, trained))
        with whole_folder(job.target, "model") as folder:
            save_model(folder, job.state.settings, trained.classifier, progress=job.progress)
            PoolRecord.of(job.state.catalogue).save(folder)
            (folder / "README.md").write_text(card, "utf-8")
        return trained.decision.note()

    return job.trainer().with_model(job.state.snapshot(), job.progress, write)


def export_plots(job: Job) -> str:
    """Write a folder with each of the report's plots as PNG and as SVG. There is no note to return."""
    job.check_outside_pool()
    check_folder(job.target, "plots")
    results = job.trainer().with_model(job.state.snapshot(), job.progress, lambda trained: trained.results)
    with whole_folder(job.target, "plots") as folder:
        for name, figure in plots_of(job.state, results).items():
            for kind in ("png", "svg"):
                (folder / f"{name}.{kind}").write_bytes(rendered(figure, kind, PLOT_DPI))
    return ""


def export_report(job: Job) -> str:
    """Write the report as one HTML file with its plots inside. There is no note to return."""
    job.check_file(".html", REPORT_SIGNATURE)

    def fill(trained: Trained) -> str:
        figures = plots_of(job.state, trained.results)
        plots = {name: base64.b64encode(rendered(figure, "svg")).decode() for name, figure in figures.items()}
        return _fill_template("report.html", describe(job.state, trained) | {"plots": plots})

    report = job.trainer().with_model(job.state.snapshot(), job.progress, fill)
    write_whole(job.target, report.encode())
    return ""


def _fill_template(name: str, values: Mapping[str, object]) -> str:
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters["percent"] = _percent_if_measurable
    environment.filters["markdown"] = _escape_markdown
    template = environment.from_string(asset(name).read_text("utf-8"))
    return template.render(values)


def _percent_if_measurable(estimate: Estimate | None) -> str:
    return percent(estimate) if estimate else "not yet measurable"


def _escape_markdown(text: str) -> Markup:
    """Turn every sign that Markdown would act on into an entity."""
    entities = {ord(sign): f"&#{ord(sign)};" for sign in MARKDOWN_SIGNS}
    return Markup(text.translate(entities))
