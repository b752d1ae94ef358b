import msgspec
import pytest

from voicelr.core.errors import InvalidError
from voicelr.core.presets import preset_texts
from voicelr.core.recipe import Recipe, parse_recipe


@pytest.mark.parametrize("name", sorted(preset_texts()))
def test_preset_is_a_recipe_that_survives_json(name):
    recipe = parse_recipe(f'preset = "{name}"', "0" * 64 * (name == "embedding"))
    encoded = msgspec.json.encode(recipe)
    assert recipe.description
    assert msgspec.json.encode(msgspec.json.decode(encoded, type=Recipe)) == encoded


def test_gmm_ubm_has_256_gaussians_over_20_normalised_cepstra_with_two_deltas():
    (part,) = parse_recipe('preset = "gmm-ubm"').parts.values()
    assert (part.model.components, part.front_end.coefficients, part.front_end.deltas) == (256, 20, 2)
    assert part.front_end.normalisation != "none"


def test_recipe_changes_only_what_it_names():
    preset, changed = (
        parse_recipe('preset = "gmm-ubm"\n' + more).parts["main"] for more in ("", "model.components = 8")
    )
    assert changed == msgspec.structs.replace(preset, model=msgspec.structs.replace(preset.model, components=8))


def test_fusion_of_presets_takes_in_the_parts_of_a_fusion():
    parts = parse_recipe('[parts.z]\npreset = "gmm-ubm"\n[parts.a]\npreset = "vowel-tokens"').parts
    assert [name[0] for name in parts] == ["a", "a", "a", "z"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('preset = "gmm"', r"no preset 'gmm'\. Valid: .*gmm-ubm"),
        ('preset = "gmm-ubm"\nmodle.components = 8', r"'modle'\. Valid: .*model"),
        ('preset = "gmm-ubm"\nmodel.component = 8', r"\[model\] named 'component'\. Valid: .*components"),
        ('preset = "gmm-ubm"\nmodel.kind = "gmm"', r"kind 'gmm'\. Valid: .*gmm-ubm"),
        ('preset = "gmm-ubm"\nfront_end.scale = "bark"', r"'bark'\. Valid: linear, mel"),
        ('preset = "gmm-ubm"\nspeech.band = "narrow"', r"'narrow'\. Valid: telephone, wide"),
        ('preset = "gmm-ubm"\nmodel.components = 0', r">= 1.*model\.components"),
        ('preset = "vowel-tokens"\nmodel.components = 8', "for each part"),
        ("preset = gmm-ubm", "not valid TOML"),
    ],
)
def test_faulty_recipe_is_told_what_is_valid(text, message):
    with pytest.raises(InvalidError, match=message):
        parse_recipe(text)
