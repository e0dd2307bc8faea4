"""The browser contexts of a run: how each is set up, shared sign-ins, isolation, and what a failure leaves."""
