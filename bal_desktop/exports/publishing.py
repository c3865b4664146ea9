"""The exports that are meant to leave the clinic: the model, the plots and the report."""

import base64
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import jinja2
from markupsafe import Markup
from matplotlib.figure import Figure

from bal_desktop.assets import asset
from bal_desktop.atomic import check_folder, whole_folder, write_whole
from bal_desktop.evaluation import Estimate
from bal_desktop.exports.description import describe, plots_of
from bal_desktop.exports.job import Job
from bal_desktop.exports.methods import describe_methods, flow_plot
from bal_desktop.figures import rendered
from bal_desktop.reports.external.pool_record import PoolRecord
from bal_desktop.text.wording import counted, percent
from bal_desktop.training.model_io import save_model
from bal_desktop.training.results import Results, Trained

REPORT_SIGNATURE = b'<meta name="generator" content="BAL Desktop">'
PLOT_DPI = 300
MARKDOWN_SIGNS = "\\`*_[]<>|&!#~$"


def export_model(job: Job) -> str:
    """Write a folder that predicts by itself, with a model card, and return what its probabilities assume."""
    job.check_outside_pool()
    check_folder(job.target, "model")

    def write(trained: Trained) -> str:
        with whole_folder(job.target, "model") as folder:
            write_model(job, trained, folder, with_pool_record=True)
        return trained.decision.note()

    return job.trainer().with_model(job.state.snapshot(), job.progress, write)


def export_plots(job: Job) -> str:
    """Write a folder with each of the report's plots as PNG and as SVG. There is no note to return."""
    job.check_outside_pool()
    check_folder(job.target, "plots")
    results = job.trainer().with_model(job.state.snapshot(), job.progress, lambda trained: trained.results)
    with whole_folder(job.target, "plots") as folder:
        for name, figure in _plots(job, results).items():
            for kind in ("png", "svg"):
                (folder / f"{name}.{kind}").write_bytes(rendered(figure, kind, PLOT_DPI))
    return ""


def export_report(job: Job) -> str:
    """Write the report as one HTML file with its plots inside. There is no note to return."""
    job.check_file(".html", REPORT_SIGNATURE)
    report = job.trainer().with_model(job.state.snapshot(), job.progress, partial(render_report, job))
    write_whole(job.target, report.encode())
    return ""


def write_model(job: Job, trained: Trained, folder: Path, *, with_pool_record: bool) -> None:
    """Write a model with its card into an empty folder."""
    card = fill_template("model_card.md", describe(job.state, trained) | {"has_pool_record": with_pool_record})
    save_model(folder, job.state.settings, trained.classifier, progress=job.progress)
    if with_pool_record:
        PoolRecord.of(job.state.catalogue).save(folder)
    (folder / "README.md").write_text(card, "utf-8")


def render_report(job: Job, trained: Trained, splits: Sequence[str] = ()) -> str:
    """Return the report as HTML. That of a package also tells of its pseudonyms, and of the sizes of its `splits`."""
    figures = _plots(job, trained.results)
    plots = {name: base64.b64encode(rendered(figure, "svg")).decode() for name, figure in figures.items()}
    values = describe(job.state, trained) | describe_methods(job.state, trained.results, job.min_confidence)
    return fill_template("report.html", values | {"plots": plots, "splits": splits})


def fill_template(name: str, values: Mapping[str, object]) -> str:
    """Fill one of the templates among the resources. The values are escaped for HTML."""
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda template: asset(template).read_text("utf-8")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "percent": _percent_if_measurable,
        "markdown": _escape_markdown,
        "thousands": "{:,}".format,
        "counted": counted,
    }
    return environment.get_template(name).render(values)


def _plots(job: Job, results: Results) -> dict[str, Figure]:
    return {"flow": flow_plot(job.state, job.min_confidence)} | plots_of(job.state, results)


def _percent_if_measurable(estimate: Estimate | None) -> str:
    return percent(estimate) if estimate else "not yet measurable"


def _escape_markdown(text: str) -> Markup:
    """Turn every sign that Markdown would act on into an entity."""
    entities = {ord(sign): f"&#{ord(sign)};" for sign in MARKDOWN_SIGNS}
    return Markup(text.translate(entities))
