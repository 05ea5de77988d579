"""The lesson "Two eyes" at full size, on simulated people. docs/lessons.md has the table that it prints.

Run: python -m benchmarks.two_eyes
"""

import pandas as pd

from superlearner_core.lessons.eyes import ONE_EYE, PATIENT_FOLDS, ROW_FOLDS, compare_ways, simulate_people

PEOPLE, FOLDS, STUDIES = 10_000, 10, 16
PERSON_EFFECTS = (0.0, 1.0, 2.0, 4.0)


def main() -> None:
    print(f"Means (standard errors) over {STUDIES} studies of {PEOPLE:,} people, with {FOLDS} folds.")
    print("Optimism is the cross-validated AUC minus the AUC in new people.")
    for effect in PERSON_EFFECTS:
        studies = pd.concat({seed: compare_ways(PEOPLE, effect, seed, FOLDS) for seed in range(STUDIES)})
        studies = studies.assign(optimism=studies["claimed"] - studies["new"]).swaplevel()
        ways = {way: studies.loc[way] for way in studies.index.unique(0)}
        ways["Row folds minus patient folds"] = ways[ROW_FOLDS] - ways[PATIENT_FOLDS]
        ways["Patient folds minus one eye"] = ways[PATIENT_FOLDS] - ways[ONE_EYE]
        correlation = pd.DataFrame(simulate_people(PEOPLE, effect, 0).eyes).corr().iloc[0, 1]
        print(f"\nPerson effect {effect:g}; correlation between the eyes {correlation:.2f}")
        print(pd.DataFrame({way: summary(frame) for way, frame in ways.items()}).T.to_string(), flush=True)


def summary(studies: pd.DataFrame) -> dict[str, str]:
    places = {"noise": 1, "real": 1, "new": 3, "optimism": 3}
    return {
        name: f"{studies[name].mean():z.{n}f} ({studies[name].sem():.{n}f})" for name, n in places.items()
    }


if __name__ == "__main__":
    main()
