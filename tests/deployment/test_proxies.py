"""The dashboard in a real browser, through a real nginx on loopback."""

import ssl
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from dashboard.rig import IN_THE_DOOR, Mesh, serving
from playwright.sync_api import expect
from programs import need, self_signed

from radioshadow.errors import InputError
from radioshadow.evaluation.benchmark.rig import LOOPBACK, free_port, is_listening, until
from radioshadow.service.http.access import Access

TOKEN, SUPERVISOR = "correct-horse-battery-staple", "127.0.0.2"
SHIPPED = Path(__file__).parents[2] / "deploy" / "nginx.conf"
INGRESS = "/api/hassio_ingress/abc123/"


@contextmanager
def nginx(folder, server, options=""):
    """Its port. `server` is the body of its one server block."""
    port, kinds = free_port(), ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (folder / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid nginx.pid; events {{}}
        http {{
            access_log off; {" ".join(f"{kind}_temp_path {kind};" for kind in kinds)}
            server {{ listen {LOOPBACK}:{port} {options}; {server} }}
        }}
    """)
    with subprocess.Popen([need("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as it:
        try:
            until(lambda: is_listening(port))
            yield port
        finally:
            it.terminate()


def use(page, frame, mesh, service, prefix):
    """Watch, arm and open every page. Nothing may be asked for outside the prefix, or fail."""
    faults = []
    page.on("response", lambda it: (it.status < 400 and prefix in it.url) or faults.append(it.url))
    expect(frame.locator(".verdict h2")).to_have_text("Nobody is here")
    frame.get_by_role("switch", name="armed").click()
    until(lambda: page.wait_for_timeout(10) or service.monitor.armed)
    mesh.people = [IN_THE_DOOR]
    expect(frame.locator(".pin.person")).to_be_visible()
    links = frame.get_by_role("navigation").get_by_role("link").all()
    assert len(links) >= 4
    for link in links:
        link.click()
        expect(link).to_have_attribute("aria-current", "page")
    assert not faults


def test_behind_tls_with_a_path_prefix(browser, tmp_path, enter):
    mesh, certificate = Mesh(), self_signed(tmp_path, "proxy")
    service = enter(serving(mesh, tmp_path / "data", access=Access(port=0, token=TOKEN)))
    location = SHIPPED.read_text().replace(f"http://{LOOPBACK}:8080", service.url)
    tls = f"ssl_certificate {certificate}; ssl_certificate_key {certificate.with_suffix('.key')};"
    url = f"https://{LOOPBACK}:{enter(nginx(tmp_path, tls + location, 'ssl'))}/radioshadow/"
    context = enter(browser.new_context(ignore_https_errors=True))
    page = context.new_page()
    page.goto(url)
    page.get_by_label("Token").fill(TOKEN)
    page.get_by_role("button", name="Sign in").click()
    use(page, page, mesh, service, "/radioshadow/")
    (cookie,) = context.cookies()
    assert (cookie["secure"], cookie["path"]) == (True, "/radioshadow")

    trust = ssl.create_default_context(cafile=certificate)
    client = enter(httpx.Client(base_url=url, verify=trust, trust_env=False))
    assert client.get("api/fix").status_code == 401
    assert client.get(f"docs?token={TOKEN}", follow_redirects=True).url == f"{url}docs"
    assert client.post("logout").is_success and not client.cookies


@pytest.fixture
def ingress(tmp_path, enter):
    """Like Home Assistant's: a frame, a prefix, the browser's Host, and an address of its own."""
    mesh = Mesh()
    access = Access(port=0, ingress=SUPERVISOR)
    service = enter(serving(mesh, tmp_path / "data", access=access))
    server = f"""
        location = / {{
            default_type text/html;
            return 200 '<link rel=icon href=data:,><iframe src="{INGRESS}" width=380 height=800>';
        }}
        location {INGRESS} {{
            proxy_pass {service.url}/; proxy_bind {SUPERVISOR}; proxy_http_version 1.1;
            proxy_set_header Host $http_host; proxy_set_header X-Forwarded-For 192.0.2.7;
        }}
    """
    return mesh, service, f"http://{LOOPBACK}:{enter(nginx(tmp_path, server))}"


def test_in_home_assistants_frame_without_a_token(page, ingress):
    mesh, service, url = ingress
    page.goto(url)
    frame = page.frame_locator("iframe")
    use(page, frame, mesh, service, INGRESS)


def test_only_ingress_goes_without_a_token_and_only_for_its_own_pages(ingress):
    _, service, url = ingress
    named = {"host": "homeassistant.local:8123"}
    with httpx.Client(trust_env=False) as client:
        assert client.get(f"{url}{INGRESS}api/fix", headers=named).is_success
        for origin, status in ("http://homeassistant.local:8123", 200), ("http://other.lan", 403):
            headers = named | {"origin": origin}
            put = client.put(f"{url}{INGRESS}api/armed", json={"armed": True}, headers=headers)
            assert put.status_code == status
        claims = dict.fromkeys(["x-forwarded-for", "x-real-ip", "x-ingress-path"], SUPERVISOR)
        direct = client.get(service.url, headers=claims)
        assert (direct.status_code, direct.headers["x-frame-options"]) == (401, "DENY")
    with pytest.raises(InputError, match="IP address"):
        Access(ingress="supervisor")
