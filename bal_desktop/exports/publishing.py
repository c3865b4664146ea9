"""What is meant to leave the clinic: the model, the plots and the report."""

import base64

import jinja2
from markupsafe import Markup

from bal_desktop.assets import asset
from bal_desktop.atomic import check_folder, whole_folder, write_whole
from bal_desktop.exports.description import describe, plots_of
from bal_desktop.exports.job import Job
from bal_desktop.figures import rendered
from bal_desktop.text.wording import percent
from bal_desktop.training.model_io import save_model
from bal_desktop.training.trainer import Trained

GENERATOR = b'<meta name="generator" content="BAL Desktop">'


def export_model(job: Job) -> str:
    job.check_outside_pool()
    check_folder(job.target, "model")

    def write(trained: Trained) -> str:
        with whole_folder(job.target, "model") as folder:
            save_model(folder, job.state.settings, trained.predictor, trained.decision, progress=job.progress)
            (folder / "README.md").write_text(_filled("model_card.md", **describe(job.state, trained)), "utf-8")
        return trained.decision.note()

    return job.trainer().with_model(job.state.snapshot(), job.progress, write)


def export_plots(job: Job) -> str:
    job.check_outside_pool()
    check_folder(job.target, "plots")
    results = job.trainer().with_model(job.state.snapshot(), job.progress, lambda trained: trained.results)
    with whole_folder(job.target, "plots") as folder:
        for name, figure in plots_of(job.state, results).items():
            for kind in ("png", "svg"):
                (folder / f"{name}.{kind}").write_bytes(rendered(figure, kind, 300))
    return ""


def export_report(job: Job) -> str:
    job.check_file(".html", GENERATOR)

    def write(trained: Trained) -> str:
        figures = plots_of(job.state, trained.results).items()
        plots = {name: base64.b64encode(rendered(figure, "svg")).decode() for name, figure in figures}
        write_whole(job.target, _filled("report.html", plots=plots, **describe(job.state, trained)).encode())
        return ""

    return job.trainer().with_model(job.state.snapshot(), job.progress, write)


def _filled(template: str, **values: object) -> str:
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters["percent"] = lambda estimate: percent(estimate) if estimate else "not yet measurable"
    # Every sign that Markdown would act on becomes an entity.
    environment.filters["markdown"] = lambda text: Markup(
        "".join(f"&#{ord(sign)};" if sign in "\\`*_[]<>|&!#~$" else sign for sign in text)
    )
    return environment.from_string(asset(template).read_text("utf-8")).render(values)
