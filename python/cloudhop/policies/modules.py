"""Finds and imports the Python code that ``module:name`` or ``file.py:name`` names."""

from __future__ import annotations

import importlib
import importlib.util
import pkgutil
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, reduce
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

_DOTTED = r"[^\W\d]\w*(?:\.[^\W\d]\w*)*"
_REFERENCE = re.compile(rf"(.+\.py|{_DOTTED}):({_DOTTED})")

_imported: dict[Path, dict[str, ModuleType]] = {}
"""The modules that policies have imported from each folder."""
_code_when_imported: dict[Path, bytes] = {}


@dataclass(frozen=True)
class Reference:
    text: str
    module: str
    attribute: str
    folder: Path
    """Searched first, as by ``python -m`` and ``python file.py``."""

    @staticmethod
    def of(text: str) -> Reference | None:
        """None if `text` has neither form."""
        if not (match := _REFERENCE.fullmatch(text)):
            return None
        module, attribute = match.groups()
        if not module.endswith(".py"):
            return Reference(text, module, attribute, Path.cwd())
        path = Path(module).expanduser()
        if not path.is_file():
            raise FileNotFoundError(f"policy {text!r}: there is no file {module}")
        return Reference(text, path.stem, attribute, path.parent.resolve())

    def _local_file(self) -> Path | None:
        """The file of a module or package that lies in the folder itself."""
        plain = self.folder / f"{self.module}.py"
        if ".py:" in self.text:
            return plain
        files = [self.folder / self.module / "__init__.py", plain]
        return next((file for file in files if file.is_file()), None)

    def file(self) -> Path | None:
        """Runs no code. Raises if there is no such module."""
        if local := self._local_file():
            return local
        top, *inner = self.module.split(".")
        importlib.invalidate_caches()
        spec = PathFinder.find_spec(top, [str(self.folder), *sys.path])
        if top in sys.modules and not (self.folder / top).is_dir():
            return _file_of(sys.modules.get(self.module))
        spec = spec or importlib.util.find_spec(top)
        for name in inner:
            spec = spec and PathFinder.find_spec(name, [*(spec.submodule_search_locations or ())])
        if spec is None:
            raise ModuleNotFoundError(f"there is no module {self.module!r}")
        return Path(spec.origin) if spec.origin and spec.has_location else None

    def load(self) -> Any:
        """Call it while `importing_from` the folder."""
        local = self._local_file()
        module = self._import() if local is None else self._run(local)
        return reduce(getattr, self.attribute.split("."), module)

    def _import(self) -> ModuleType:
        module = importlib.import_module(self.module)
        file = _file_of(module)
        if file and file.is_file() and self.module != "__main__":
            code = file.read_bytes()
            if _code_when_imported.setdefault(file, code) != code:
                module, _code_when_imported[file] = importlib.reload(module), code
        return module

    def _run(self, file: Path) -> ModuleType:
        name, code = self.module, file.read_bytes()
        if name in sys.modules and _file_of(sys.modules[name]) != file.resolve():
            # A file such as random.py must not take the place of a module that is in use.
            name = f"_cloudhop_policy_{name}"
        if name in sys.modules and _code_when_imported.setdefault(file, code) == code:
            return sys.modules[name]
        spec = importlib.util.spec_from_file_location(name, file)
        assert spec is not None
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        try:
            # From the source: cached bytecode may miss an edit within the same second.
            exec(compile(code, file, "exec", dont_inherit=True), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
        _code_when_imported[file] = code
        _imported.setdefault(self.folder, {})[name] = module
        return module


def _file_of(module: ModuleType | None) -> Path | None:
    file = getattr(module, "__dict__", {}).get("__file__")
    return Path(file).resolve() if isinstance(file, str) else None


@contextmanager
def importing_from(folder: Path | None) -> Iterator[None]:
    """Two folders that each hold a ``model.py`` each see their own."""
    if folder is None:
        yield
        return
    hidden = {name: sys.modules.pop(name) for name in _callers_namesakes(folder)}
    for other, modules in _imported.items():
        for name, module in modules.items():
            if other == folder:
                sys.modules.setdefault(name, module)
            elif sys.modules.get(name) is module and _is_in(folder, name):
                del sys.modules[name]
    before = set(sys.modules)
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        for name in sys.modules.keys() - before:
            file = _file_of(sys.modules[name])
            if file and file.is_relative_to(folder) and _is_in(folder, name):
                _imported.setdefault(folder, {})[name] = sys.modules[name]
        sys.modules.update(hidden)


def _callers_namesakes(folder: Path) -> list[str]:
    """Modules of the caller's own that would be found in place of the folder's.

    Python's modules and installed ones keep their place, since libraries rely on them.
    """
    tops = {
        name
        for name in _modules_in(folder, folder.stat().st_mtime_ns) & sys.modules.keys()
        if name not in sys.stdlib_module_names | {"__main__", "cloudhop"}
        and (file := _file_of(sys.modules[name]))
        and not file.is_relative_to(folder / name)
        and file.parent != folder
        and not {"site-packages", "dist-packages"} & {*file.parts}
    }
    return [name for name in sys.modules if name.partition(".")[0] in tops] if tops else []


@lru_cache(maxsize=64)
def _modules_in(folder: Path, modified: int) -> set[str]:
    return {module.name for module in pkgutil.iter_modules([str(folder)])}


def _is_in(folder: Path, module: str) -> bool:
    top = module.removeprefix("_cloudhop_policy_").partition(".")[0]
    return (folder / top).is_dir() or (folder / f"{top}.py").is_file()
