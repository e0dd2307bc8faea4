"""What a feature shows in the host's web page, and the views that several features share."""

from handrail.core.views.view import (
    CHANGES,
    DOCK,
    HEADER,
    MODELS,
    SIDEBAR,
    File,
    Fragment,
    Place,
    View,
    Visit,
    file_address,
)

__all__ = [
    "CHANGES",
    "DOCK",
    "HEADER",
    "MODELS",
    "SIDEBAR",
    "File",
    "Fragment",
    "Place",
    "View",
    "Visit",
    "file_address",
]
