"""`python -m manual` rewrites the generated tables in docs/."""

from manual.pages import REPOSITORY, regenerated

for page, text in regenerated().items():
    if text != page.read_text("utf-8"):
        page.write_text(text, "utf-8")
        print(f"wrote {page.relative_to(REPOSITORY)}")
