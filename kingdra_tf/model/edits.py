"""A user's corrections to a model's clusters, checked before any training."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

from kingdra_tf.errors import InputError

FORMS = {
    "rename": '{"3": "Refunds"}',
    "merge": "[[4, 9]]",
    "split": '{"5": 2}',
    "move": '{"17": 3}',
}


@dataclass(frozen=True)
class Edits:
    """Clusters go by the previous model's numbers, and samples by row number."""

    rename: dict[int, str] = field(default_factory=dict)
    merge: list[list[int]] = field(default_factory=list)
    split: dict[int, int] = field(default_factory=dict)
    move: dict[int, int] = field(default_factory=dict)

    @classmethod
    def parse(cls, given: Any, clusters: Collection[int], n_samples: int) -> "Edits":
        """From the content of an edits file."""
        _check_form(given)

        def cluster(value: Any, action: str) -> int:
            number = _whole(value, f"a cluster number in {action!r}")
            if number not in clusters:
                raise InputError(
                    f"The edits {action} cluster {number}, which the previous model does not have. "
                    f"It has {len(clusters)}, from {min(clusters)} to {max(clusters)}."
                )
            return number

        merge = [[cluster(c, "merge") for c in group] for group in given.get("merge", [])]
        # A cluster that is merged away can still be named: that means the merged one.
        into = {gone: group[0] for group in merge for gone in group[1:]}
        edits = cls(
            {cluster(c, "rename"): name for c, name in given.get("rename", {}).items()},
            merge,
            {cluster(c, "split"): _whole(n, "a split") for c, n in given.get("split", {}).items()},
            {
                _whole(row, "a row in 'move'"): into.get(
                    target := cluster(c, "move rows to"), target
                )
                for row, c in given.get("move", {}).items()
            },
        )
        edits._check(n_samples, into)
        return edits

    def _check(self, n_samples: int, merged_into: dict[int, int]) -> None:
        merged = Counter(number for group in self.merge for number in group)
        faults = [
            *(f"a merge needs two clusters or more; got {g}" for g in self.merge if len(g) < 2),
            *(f"cluster {c} is merged twice" for c, count in merged.items() if count > 1),
            *(f"cluster {c} is both merged and split" for c in self.split if c in merged),
            *(f"a split needs 2 parts or more; got {n}" for n in self.split.values() if n < 2),
            *(
                f"cluster {c} is renamed, but merged into {merged_into[c]}; rename that one"
                for c in self.rename
                if c in merged_into
            ),
            *(
                f"the name of cluster {c} must be text that is not blank; got {name!r}"
                for c, name in self.rename.items()
                if not isinstance(name, str) or not name.strip()
            ),
            *(
                f"'move' takes rows from 0 to {n_samples - 1}; got {row}"
                for row in self.move
                if not 0 <= row < n_samples
            ),
        ]
        if faults:
            raise InputError(f"The edits cannot be applied: {faults[0]}.")


def _check_form(given: Any) -> None:
    if not isinstance(given, Mapping):
        raise InputError(f"The edits must be a mapping of {', '.join(FORMS)}; got {given!r:.80}.")
    for key, value in given.items():
        if key not in FORMS:
            raise InputError(f"The edits have a key {key!r}; the keys are {', '.join(FORMS)}.")
        is_right = isinstance(value, Mapping)
        if key == "merge":
            is_right = _is_list(value) and all(map(_is_list, value))
        if not is_right:
            raise InputError(f"The edits' {key!r} must look like {FORMS[key]}; got {value!r:.80}.")


def _is_list(value: Any) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, str)


def _whole(value: Any, what: str) -> int:
    is_number = isinstance(value, Integral) and not isinstance(value, bool)
    if not is_number and not (isinstance(value, str) and value.removeprefix("-").isdecimal()):
        raise InputError(f"In the edits, {what} must be a whole number; got {value!r:.80}.")
    return int(value)
