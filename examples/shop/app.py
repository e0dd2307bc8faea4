"""A tea shop to try Handrail on: `python app.py`. With `--bug` it gets its totals wrong."""

import argparse
import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

PRICES = {"Sencha": 6, "Oolong": 8, "Jasmine": 5}

SHOP = f"""<h1>Tea shop</h1>
<form action="/order">
  <label>Tea <select name="tea">{"".join(f"<option>{tea}</option>" for tea in PRICES)}</select></label>
  <label>Packs <input name="packs" type="number" value="1"></label>
  <button>Order</button>
</form>"""


class Shop(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        asked = dict(parse_qsl(address.query))
        price, packs = PRICES.get(asked.get("tea")), asked.get("packs", "")
        if address.path == "/":
            self.send(200, SHOP)
        elif address.path == "/order" and price and packs.isdecimal():
            self.send(200, f'<h1>Thank you</h1><p>Total: <b id="total">${price * int(packs) + options.bug}</b></p>')
        elif address.path == "/api/price" and price:
            self.send(200, {"tea": asked["tea"], "price": price})
        else:
            self.send(404, {"message": "Not found"})

    def send(self, status, body):
        is_page = isinstance(body, str)
        self.send_response(status)
        self.send_header("content-type", "text/html; charset=utf-8" if is_page else "application/json")
        self.end_headers()
        self.wfile.write((f"<!doctype html><title>Tea shop</title>{body}" if is_page else json.dumps(body)).encode())

    def log_message(self, *_):
        pass


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--port", type=int, default=8123)
parser.add_argument("--bug", action="store_true")
options = parser.parse_args()
server = ThreadingHTTPServer(("127.0.0.1", options.port), Shop)
print(f"The shop is at http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
