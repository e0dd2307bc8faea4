"""The screens and the hotkey listener, each started when it is first needed."""

import threading
import time
from collections.abc import Callable

from handrail.core.calls import Session
from handrail.core.language import Text
from handrail.desktop.input.private_desktops import PrivateDesktops
from handrail.desktop.screen import (
    Listener,
    Screen,
    ScreenError,
    Timer,
    announce_reader,
    listen,
    open_screen,
    parse_keys,
)


class Devices:
    def __init__(
        self,
        hotkey: str,
        pressed: Callable[[], None],
        timer: Timer = time,
        is_private: Callable[[Session], bool] = lambda _: False,
    ) -> None:
        self.hotkey = hotkey
        self.timer = timer
        self.is_private = is_private
        self.private = PrivateDesktops(timer)
        self.listener_error: Text | None = None
        """Why the listener could not start."""
        self._pressed = pressed
        self._screen: Screen | None = None
        self._listener: Listener | None = None
        self._has_announced = False
        self._lock = threading.RLock()

    @property
    def provider(self) -> str | None:
        return screen.name if (screen := self._screen) else None

    @property
    def is_listening(self) -> bool:
        return bool((listener := self._listener) and listener.running)

    def screen(self, session: Session | None = None) -> Screen:
        """The one that the session's grant is for."""
        if session and self.is_private(session):
            return self.private.screen(session)
        with self._lock:
            self._screen = self._screen or open_screen(self.timer)
            return self._screen

    def prepare(self, session: Session) -> None:
        """For a new input grant."""
        if not self.is_private(session):
            self._has_announced |= announce_reader(True)

    def shut_down(self) -> None:
        """Ends any input in progress, and returns once every key is up."""
        with self._lock:
            screen, self._screen = self._screen, None
        if screen:
            screen.close()
        self.private.shut_down()

    def close(self) -> None:
        self.stop_listening()
        if self._has_announced:
            announce_reader(False)
        self.private.close_all()

    def listen(self) -> None:
        with self._lock:
            if self.is_listening:
                return
            self.stop_listening()
            try:
                self._listener, self.listener_error = listen(parse_keys(self.hotkey), self._pressed), None
            except ScreenError as error:
                self.listener_error = error.text

    def rebind(self, hotkey: str) -> None:
        with self._lock:
            if hotkey != self.hotkey:
                self.hotkey = hotkey
                self.stop_listening()
                self.listen()

    def stop_listening(self) -> None:
        with self._lock:
            listener, self._listener = self._listener, None
        if listener:
            listener.close()
