package web

import (
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

const contentPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// guard refuses a foreign Host, since another site could point its own name at this address and read the cluster.
func guard(next http.Handler, hosts []string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("Cache-Control", "no-cache, private")
		if !isOwn(r, hosts) {
			http.Error(w, "This page does not answer to that host name. If the name is yours, give it with --allow-host.", http.StatusForbidden)
			return
		}
		r.Body = http.MaxBytesReader(w, r.Body, maxBodyBytes)
		next.ServeHTTP(w, r)
	})
}

func isOwn(r *http.Request, hosts []string) bool {
	name := hostname(r.Host)
	ip := net.ParseIP(name)
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return name == "localhost" || ip.IsLoopback() || local != nil && local.IP.Equal(ip) ||
		name != "" && slices.ContainsFunc(hosts, func(host string) bool { return hostname(host) == name })
}

// hostname drops the port, which a tunnel changes.
func hostname(host string) string { return strings.ToLower((&url.URL{Host: host}).Hostname()) }
