"""A report as one HTML page, with no script and nothing loaded from elsewhere."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from tipstaff.assess.output.text import NOTICE
from tipstaff.assess.report import Report


def page(report: Report) -> str:
    return _template().render(report=report, notice=NOTICE)


@cache
def _template() -> Template:
    loader = PackageLoader("tipstaff.assess.output", "")
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"percent": "{:.0%}".format, "words": lambda name: name.replace("_", " ")}
    return environment.get_template("page.html")
