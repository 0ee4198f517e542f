"""The engines' names and the sampler's settings, checked without loading PyMC."""

from dataclasses import dataclass, replace

from benchpost.errors import check_count, check_number, check_seed

ENGINES = ("mcmc", "analytic")


@dataclass(frozen=True)
class Sampler:
    seed: int = 0
    draws: int = 1000
    tune: int = 500
    chains: int = 4
    target_accept: float = 0.9
    progress: bool = True

    def longer(self) -> "Sampler | None":
        """Return the settings of a second try, unless the user chose these."""
        if self != Sampler(self.seed, progress=self.progress):
            return None
        return replace(self, draws=4 * self.draws, tune=2 * self.tune, target_accept=0.97)

    def __post_init__(self) -> None:
        vars(self).update(
            seed=check_seed(self.seed),
            draws=check_count("draws", self.draws, 10, 100_000),
            tune=check_count("tune", self.tune, 10, 100_000),
            chains=check_count("chains", self.chains, 2, 64),
            target_accept=check_number("target_accept", self.target_accept, 0, 1),
        )
