"""The small, fast network that learns a teacher's scores."""

from torch import Tensor

from pairflow.models.blueprint import Blueprint
from pairflow.models.layers.encoders import Convolutions
from pairflow.models.layers.inputs import TokenEmbedding
from pairflow.models.layers.matching import Alignment, Classifier, Matching
from pairflow.models.layers.pooling import masked_max
from pairflow.models.model import Job
from pairflow.models.network import Network
from pairflow.models.options import USUAL_STAND_INS, Candidate, StudentOptions

# With fewer, the student needs what the lexicon knows.
_PAIRS_FOR_A_LEAN_ONE = 20_000
_LEAN_SHARE = 0.75


class Student(Network):
    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        width = blueprint.options.width
        self.embed = TokenEmbedding(blueprint)
        self.encode = Convolutions(self.embed.size, width)
        self.align = Alignment(width, width, lean=True)
        self.compose = Convolutions(width, width)
        self.match = Matching(blueprint, width)
        self.classify = Classifier(blueprint, self.match.size, 2 * width)

    @classmethod
    def settle(cls, job: Job) -> Candidate:
        options = super().settle(job).where_null(lean=job.labelled >= _PAIRS_FOR_A_LEAN_ONE)
        assert isinstance(options, StudentOptions)
        if not options.lean:
            return options
        width = 2 * round(_LEAN_SHARE * options.width / 2)
        changes = {
            "width": width,
            "lexicon": False,
            "learning_rate": 2 * options.learning_rate,
            # Or it would have only a flag by which to tell unknown tokens apart.
            "stand_ins": options.stand_ins or USUAL_STAND_INS,
        }
        return options.with_values(changes).where_null(vector_size=width)

    def forward(self, tokens: Tensor, overlap: Tensor) -> Tensor:
        embedded, mask = self.embed(tokens, overlap)
        states = self.encode(embedded, mask)  # [2B, L, width]
        composed = self.compose(self.align(states, mask) + states, mask)
        return self.classify(self.match(masked_max(composed, mask)))
