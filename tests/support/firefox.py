"""Headless Firefox, driven by Selenium. It downloads nothing, and reaches only files and loopback."""

import os
import re
import shutil
from contextlib import contextmanager

import pytest

# Firefox looks up no name, and has nothing that would call home.
OFFLINE = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.region.network.url": "",
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "toolkit.telemetry.enabled": False,
    "media.gmp-manager.updateEnabled": False,
}
# With the first, Firefox ends rather than connect to another machine.
_ENVIRONMENT = {"MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1", "MOZ_CRASHREPORTER_DISABLE": "1"}


@contextmanager
def firefox(log):
    """Yields the driver, which writes the console to the file `log`. Skips the test without Firefox."""
    browser, driver = shutil.which("firefox"), shutil.which("geckodriver")
    if browser is None or driver is None:
        pytest.skip("needs Firefox: put `firefox` and `geckodriver` on PATH")
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.FirefoxOptions()
    options.binary_location = browser
    options.add_argument("-headless")
    for name, value in (OFFLINE | {"devtools.console.stdout.content": True}).items():
        options.set_preference(name, value)
    # With a driver's path, Selenium starts no manager, which would download one and send statistics.
    service = webdriver.FirefoxService(driver, log_output=str(log), env=os.environ | _ENVIRONMENT)
    with webdriver.Firefox(options, service) as running:
        running.implicitly_wait(20)
        yield running


def page_errors(log):
    """Returns the errors of pages' scripts so far. Those of Firefox's own have other addresses."""
    return re.findall(r"JavaScript error: (?:file|http)://.*", log.read_text(errors="replace"))
