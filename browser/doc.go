// Package browser tests the page in Chromium. It is a module of its own, so that chromedp stays out of a scheduler's go.mod.
package browser
