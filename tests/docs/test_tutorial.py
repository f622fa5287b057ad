import re
import shutil

from tests.docs.pages import text_of
from tests.docs.tutorial import follow, reader
from tests.support.project import REPOSITORY


def test_the_tutorial_prints_what_it_shows_and_the_shop_pays_once(tmp_path):
    """With the working tree's adapter. tests/outside/packaging does the installation too."""
    folder = shutil.copytree(REPOSITORY / "examples/tutorial", tmp_path / "tutorial")
    with reader(folder, folder / "shop.yaml") as terminal:
        follow(terminal)


def test_a_newcomer_reads_at_most_4500_words():
    assert sum(len(text_of(page).split()) for page in ("README.md", "tutorial.md", "concepts.md")) <= 4500


def test_the_concepts_define_each_word_of_their_picture():
    picture = (REPOSITORY / "docs/images/concepts.svg").read_text("utf-8")
    assert set(re.findall(r'class="name".*?>(\w+)<', picture)) == set(
        re.findall(r"\*\*(\w+)\*\*", text_of("concepts.md"))
    )
