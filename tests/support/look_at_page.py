"""Serves a download site on loopback, opens its page in Chromium at three widths, and prints what a reader gets."""
import functools
import html
import http.server
import json
import os
import subprocess
import sys
import tempfile
import threading

PROBE = b"""<!DOCTYPE html><body><script>
(async () => {
  const seen = {wide: [], broken: []};
  let page;
  for (const width of [360, 800, 1400]) {
    const frame = Object.assign(document.createElement('iframe'), {width, src: '/'});
    await new Promise(done => { frame.onload = done; document.body.append(frame); });
    page = frame.contentDocument;
    page.querySelectorAll('details').forEach(part => part.open = true);
    if (page.documentElement.scrollWidth > page.documentElement.clientWidth) seen.wide.push(String(width));
  }
  for (const link of page.links) {
    if (link.hash ? !page.querySelector(link.hash) : !(await fetch(link.href, {method: 'HEAD'})).ok) seen.broken.push(link.href);
  }
  seen.title = page.title;
  seen.headings = [...page.querySelectorAll('h2')].map(heading => heading.innerText);
  seen.news = page.querySelector('li').innerText.trim();
  seen.key = page.querySelector('pre.deb').innerText.match(/'(.*key.asc)'/)[1].replace(location.origin, 'SITE');
  document.body.textContent = JSON.stringify(seen);
})();
</script>"""


class Handler(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.path != "/probe":
            return super().do_GET()
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(PROBE)

    def log_message(self, *_):
        pass


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=sys.argv[1]))
threading.Thread(target=server.serve_forever, daemon=True).start()
with tempfile.TemporaryDirectory() as profile:
    dom = subprocess.run(
        ["chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
         "--user-data-dir=" + profile, "--virtual-time-budget=60000", "--dump-dom"]
        + (["--no-sandbox"] if os.geteuid() == 0 else []) + [f"http://127.0.0.1:{server.server_port}/probe"],
        check=True, stdout=subprocess.PIPE, text=True).stdout
seen = json.loads(html.unescape(dom.split("<body>")[1].split("</body>")[0]))
print("title:", seen["title"])
print("headings:", ", ".join(seen["headings"]))
print("news:", seen["news"])
print("key from:", seen["key"])
print("too wide at:", ", ".join(seen["wide"]))
print("broken links:", ", ".join(seen["broken"]))
