"""How pipelines and their explanations look at a prompt and in a notebook."""

from collections.abc import Sequence


class Explanation(str):
    """Text that shows as itself, without quotes."""

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        import html

        return f"<pre>{html.escape(self)}</pre>"


def steps_as_html(steps: Sequence[tuple[str, str]]) -> str:
    import html

    cell = '<td style="text-align: left">'
    rows = "".join(
        f"<tr><th>{number}</th>{cell}<code>{html.escape(text)}</code></td>"
        f"{cell}{html.escape(summary)}</td></tr>"
        for number, (text, summary) in enumerate(steps or [("", "Copies its input.")], 1)
    )
    return f"<table><caption>gaso.Pipeline</caption>{rows}</table>"
