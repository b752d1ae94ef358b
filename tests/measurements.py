"""Tables of formants for simulated speakers."""

import numpy as np

from tests.manifests import write_rows

VOWELS = {"a": (750, 1300), "i": (300, 2200)}

FUSION = "\n".join(f'[parts.{v}]\npreset = "table-mvkd"\nfront_end.segments = ["{v}"]' for v in VOWELS)


def tokens(speakers, sessions=(1, 2), count=8, vowels=tuple(VOWELS)):
    """Sorted by segment within a session. Odd speakers have higher formants."""
    rows = []
    for speaker in speakers:
        for session in sessions:
            for vowel in vowels:
                voice = np.random.default_rng([speaker, ord(vowel)]).normal(0.1 * (speaker % 2), 0.08, 2)
                spoken = np.random.default_rng([speaker, ord(vowel), session]).normal(voice, 0.04, (count, 2))
                labels = {"speaker": f"s{speaker}", "session": session, "sex": "MF"[speaker % 2], "segment": vowel}
                rows += [labels | {"f1": f1, "f2": f2} for f1, f2 in np.rint(VOWELS[vowel] * np.exp(spoken)).tolist()]
    return rows


def table(path, *arguments, **options):
    return write_rows(path, tokens(*arguments, **options))


def recipe_file(folder, text):
    (folder / "recipe.toml").write_text(text)
    return folder / "recipe.toml"
