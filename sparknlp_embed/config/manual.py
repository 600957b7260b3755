"""The table of settings in docs/settings.md."""

import json

from sparknlp_embed.config.settings import Settings


def settings_table() -> str:
    lines = ["| Setting | Default | Meaning |", "| --- | --- | --- |"]
    settings = Settings()
    for name, default in settings.flat().items():
        section, key = name.split(".")
        meaning = type(getattr(settings, section)).model_fields[key].description
        shown = "" if default is None else f"`{json.dumps(default)}`"
        lines.append(f"| `{name}` | {shown} | {' '.join(meaning.split())} |")
    return "\n".join(lines)


if __name__ == "__main__":
    print(settings_table())
