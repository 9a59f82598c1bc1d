from mapapsp_core import Scorer
from tests.miniature import write_image


def test_a_second_scorer_embeds_only_its_images(hashed, tmp_path):
    write_image(tmp_path / "a.png")
    rows = [{"image": tmp_path / "a.png", "prediction": "cat"}]
    first = Scorer(method="papsp", classes=["cat", "dog"]).score(rows)
    hashed.seen.clear()
    second = Scorer(method="papsp", classes=["cat", "dog"]).score(rows)
    assert (len(hashed.seen), second["score"].item()) == (1, first["score"].item())
