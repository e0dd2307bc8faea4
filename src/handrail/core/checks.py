"""What `handrail doctor` and the settings pages say about one thing that Handrail depends on."""

from dataclasses import dataclass

from handrail.core.language import Text

INSTALL_PACKAGE = Text(
    "install it with your package manager, as in `sudo apt-get install {package}`",
    "用包管理器安装，例如 `sudo apt-get install {package}`",
)


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    detail: Text
    fix: Text | None = None
    """None if nothing is wrong."""
    optional: bool = False
    """Handrail works without it."""

    @property
    def ok(self) -> bool:
        return self.fix is None
