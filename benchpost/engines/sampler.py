"""The sampler's settings."""

from dataclasses import dataclass, replace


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
