.PHONY: chromium test-browser picture

# The tests build the command themselves, which the test cache cannot see. SCREENSHOTS=FOLDER keeps a picture of each view.
test-browser: chromium
	cd browser && go test -count 1 . -screenshots '$(abspath $(SCREENSHOTS))'

picture: chromium
	cd browser && go test -count 1 -run TestPicture . -picture $(CURDIR)/docs/page.png

# chromedp finds Chromium or Chrome under their usual names. Failing that, Debian's is installed.
chromium:
	@{ command -v chromium || command -v chromium-browser || command -v google-chrome; } >/dev/null || { sudo=$$([ "$$(id -u)" = 0 ] || echo sudo); \
		$$sudo apt-get update && $$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends chromium fonts-inter; }
