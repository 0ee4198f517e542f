"""Groups of arrays to a file and back, and into what the installed ArviZ takes."""

import io
import warnings
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from benchpost.basics.errors import InputError
from benchpost.files.kinds import FIT
from benchpost.files.storage import note_input, replacing

FORMAT = 2
GROUP = "benchpost"
_MAX_BYTES = 8 << 30

Groups = dict[str, xr.Dataset]


def as_idata(groups: Groups) -> Any:
    """ArviZ 1 takes a `DataTree`, which 0.23's own functions refuse."""
    if not version("arviz").startswith("0."):
        return xr.DataTree.from_dict(groups)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # it announces version 1 on import
        import arviz

        return arviz.InferenceData(**groups)


def groups_of(idata: Any) -> Groups:
    if isinstance(idata, xr.DataTree):
        return {name: node.to_dataset() for name, node in idata.children.items()}
    return dict(idata.items())


def side_by_side(fits: Mapping[str, Groups], dim: str) -> Groups:
    """Give separate fits' groups one more dimension. What only some have is NaN in the rest."""
    found: Groups = {}
    for group in set.intersection(*map(set, fits.values())) if fits else ():
        parts = [one[group] for one in fits.values()]
        name = dim + "_" * any(dim in part.variables for part in parts)
        joined = xr.concat(parts, pd.Index([*fits], object, name=name), "all", join="outer")
        joined = joined.transpose("chain", "draw", ..., missing_dims="ignore")
        found[group] = joined.assign_attrs(
            note=f"Each {dim} was fitted apart: draws are not joint."
        )
    return dict(sorted(found.items()))


def set_groups(idata: Any, groups: Groups) -> None:
    """Add `groups` in place, each instead of any that has its name."""
    for name, dataset in groups.items():
        if not isinstance(idata, xr.DataTree) and name in idata:
            delattr(idata, name)  # ArviZ 0.23 refuses to replace a group
        idata[name] = dataset


def write(path: Path, groups: Mapping[str, xr.Dataset]) -> None:
    # The checksum makes a damaged file fail to load, where it would give other numbers.
    encoding = {
        f"/{group}": {
            name: {"zlib": values.dtype.kind != "f", "fletcher32": True}
            for name, values in dataset.data_vars.items()
            if values.dtype.kind in "fiub" and values.ndim and values.size
        }
        for group, dataset in groups.items()
    }
    with replacing(path, FIT) as draft:
        # HDF5 crashes the process if a write to its file fails, so it never sees the disk.
        image = io.BytesIO()
        xr.DataTree.from_dict(groups).to_netcdf(image, engine="h5netcdf", encoding=encoding)
        draft.write_bytes(image.getvalue())


def read(path: Path) -> Groups:
    note_input(path, replaceable=True)
    try:
        path.open("rb").close()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    try:
        with xr.open_datatree(path, engine="h5netcdf", phony_dims="access") as tree:
            _check(path, tree)
            return groups_of(tree.load())
    except (InputError, MemoryError):
        raise
    except Exception as error:  # HDF5 reports damage in many ways
        raise damaged(path) from error


def damaged(path: Path) -> InputError:
    return InputError(
        f"{path} is not a whole saved fit: it is cut short, damaged or another kind of file.\n"
        "Copy it again, or fit again and save that."
    )


def _check(path: Path, tree: xr.DataTree) -> None:
    if GROUP not in tree.children:
        raise InputError(f"{path} was not saved by benchpost.\nOpen it with arviz.from_netcdf.")
    if (found := int(tree[GROUP].attrs["format"])) > FORMAT:
        raise InputError(
            f"{path} has format {found}, and this benchpost reads up to format {FORMAT}. "
            "Upgrade benchpost."
        )
    if tree.nbytes > _MAX_BYTES:
        raise InputError(f"{path} unpacks to over {_MAX_BYTES >> 30} GB, so it is not a saved fit.")
