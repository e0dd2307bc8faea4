"""For the tests of notices on a running host."""


def configure(chat, lark, **settings):
    """Returns once they are in force. The notifier looks at its file only between events, or when asked."""
    lark.configure(chat.dsh.home, **settings)
    chat.command("/lark-notify status")
