"""The report as an object."""

import html
import os
from contextlib import closing

from . import _core
from ._messages import in_keywords


class Report:
    """The page that `limpid.report` makes. A notebook shows it, and `print` gives its verdict."""

    html: str
    """The whole page, which has no script and asks nothing of the network."""

    def __init__(self, page: _core.Page) -> None:
        self.html = page.html
        self._verdict = in_keywords("\n".join(page.verdict))

    def write(self, path: str | os.PathLike[str]) -> None:
        """Saves the page. It replaces no file but another report."""
        with closing(_core.ReportFile(os.path.expanduser(path))) as file:
            file.write(self.html)

    def __repr__(self) -> str:
        return self._verdict

    def _repr_html_(self) -> str:
        """In a frame, so that the page's styles and the notebook's stay apart."""
        style = "width:100%;height:800px;border:0"
        return f'<iframe title="limpid report" sandbox style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'
