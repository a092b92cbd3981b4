"""The list of loss terms that a recipe trains with."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from kingdra_tf.ladder import losses
from kingdra_tf.ladder.layers import Tensor
from kingdra_tf.recipes import Recipe


@dataclass(frozen=True)
class Forward:
    """What one step computed, for the terms to read.

    Attributes:
        probabilities: By pass name, [members, batch, clusters].
        marginals: For the clean and the noisy pass, the mean prediction over recent batches,
            [members, 1, clusters].
        clean_zs, estimates: By layer, [members, batch, units]. Empty with the decoder off.
        targets: [members, batch], the classes of the `labelled` pass.
        prior: [members, clusters], the cluster sizes that IM aims at.
    """

    probabilities: Mapping[str, Tensor]
    marginals: Mapping[str, Tensor]
    clean_zs: Sequence[Tensor]
    estimates: Sequence[Tensor]
    targets: Tensor
    prior: Tensor


@dataclass(frozen=True)
class Term:
    """One part of the loss. It is left out of a step that lacks the pass it `needs`."""

    name: str
    value: Callable[[Forward], Tensor]
    weight: float
    first_weight: float | None = None
    needs: str = "noisy"

    def weight_in(self, first_pass: bool) -> float:
        return self.first_weight if first_pass and self.first_weight is not None else self.weight


def loss_terms(recipe: Recipe) -> list[Term]:
    """The recipe's terms, without those that never have weight."""

    def reconstruction(step: Forward) -> Tensor:
        given = recipe.layer_weights
        weights = [given[min(layer, len(given) - 1)] for layer in range(len(step.clean_zs))]
        return losses.reconstruction(step.clean_zs, step.estimates, weights)

    def clustering_in(step: Forward, name: str) -> Tensor:
        if recipe.loss == "im":
            # This turns H(Y) into a constant less KL(marginal, prior).
            marginal = step.marginals[name] / (step.prior[:, None] * step.prior.shape[1])
            return losses.information(step.probabilities[name], recipe.mu, marginal)
        loss = recipe.loss if callable(recipe.loss) else losses.dot
        return loss(step.probabilities[name])

    def clustering(step: Forward) -> Tensor:
        return clustering_in(step, "clean") + clustering_in(step, "noisy")

    def consistency(step: Forward) -> Tensor:
        return losses.consistency(step.probabilities["clean"], step.probabilities["noisy"])

    def supervised(step: Forward) -> Tensor:
        return losses.supervised(step.probabilities["labelled"], step.targets)

    def neighbour(step: Forward) -> Tensor:
        return losses.neighbour(step.probabilities["clean"], step.probabilities["neighbour"])

    name = recipe.loss if isinstance(recipe.loss, str) else "custom"
    scale = recipe.dot_scale if name == "dot" else 1.0
    terms = [
        Term("reconstruction", reconstruction, recipe.reconstruction_weight),
        Term(name, clustering, scale * recipe.loss_weight, scale * recipe.first_loss_weight),
        Term("consistency", consistency, recipe.consistency_weight),
        Term("supervised", supervised, recipe.supervised_weight, needs="labelled"),
        Term("neighbour", neighbour, recipe.neighbour_weight, needs="neighbour"),
    ]
    return [term for term in terms if term.weight or term.first_weight]
