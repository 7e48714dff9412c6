"""The settings of the barrier geometry; config/config.yaml explains each."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Geometry:
    grid: int = 4
    halo_um: float = 250
    core_depth: int = 3
    fallback_core_depth: int = 1
    penalty: float = 3
    relocations: int = 199
    angle_bins: int = 120
    barrier_is_outside: bool = False
    min_cells: int = 50
    min_tumor: int = 20
    min_core: int = 5
    min_barrier: int = 0
    min_interface: int = 0
