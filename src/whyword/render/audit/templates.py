"""The modules that the audit's templates call, by the names that they use."""

from whyword.render.audit import formatting, limits, prompt, quotes, tables, wording

MODULES = {
    "shown": formatting,
    "limits": limits,
    "prompting": prompt,
    "quotes": quotes,
    "tables": tables,
    "wording": wording,
}
