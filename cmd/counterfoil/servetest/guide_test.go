//go:build sql

package servetest

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// standIns take the place of what needs root or systemd. systemctl runs a unit's own ExecStart.
const standIns = `
hash caddy promtool systemd-analyze # A missing one fails here, and not after curl's long retries.
sudo() { [ "$1" != -u ] || shift 2; "$@"; }
useradd() { :; }
apt_get() { :; }
install() { if [ "$1" = -d ]; then mkdir -p "$6"; else command install "$@"; fi; }
exec_start() { sed -n 's/^ExecStart=//p' "$ROOT/etc/systemd/system/$1.service"; }
stop() { [ ! -e "$ROOT/$1.pid" ] || { kill "$(cat "$ROOT/$1.pid")"; wait "$(cat "$ROOT/$1.pid")" || :; rm "$ROOT/$1.pid"; }; }
start() {
	case $1 in
	*.timer) return ;;
	counterfoil-backup) $(exec_start "$1"); return ;;
	counterfoil) $(exec_start "$1") >>"$ROOT/log" 2>&1 & ;;
	caddy) XDG_DATA_HOME=$ROOT XDG_CONFIG_HOME=$ROOT caddy run --config "$ROOT/etc/caddy/Caddyfile" >>"$ROOT/log" 2>&1 & ;;
	prometheus) promtool check config "$ROOT/etc/prometheus/prometheus.yml"; return ;;
	esac
	echo $! >"$ROOT/$1.pid"
}
systemctl() {
	case $1 in
	enable) start "$3" ;;
	restart) stop "$2"; start "$2" ;;
	*) "$@" ;;
	esac
}
trap 'stop caddy; stop counterfoil' EXIT
export SSL_CERT_FILE="$ROOT/caddy/pki/authorities/local/root.crt"
export CURL_CA_BUNDLE="$SSL_CERT_FILE"
`

// onLoopback has Caddy make its own certificate, and touch nothing outside the test.
const onLoopback = "{\n\tadmin off\n\tlocal_certs\n\tskip_install_trust\n\tauto_https disable_redirects\n\tdefault_bind 127.0.0.1\n}\n"

func TestTheGuideGoesFromAnEmptyServerToARestoredOne(t *testing.T) {
	s, root := newSite(t), t.TempDir()
	_, tlsPort, _ := net.SplitHostPort(freeAddress(t))
	local := strings.NewReplacer(
		"/usr/local/bin/", root+"/bin/", "/etc/", root+"/etc/", "/var/", root+"/var/", "apt-get", "apt_get",
		"127.0.0.1:8080", freeAddress(t), "127.0.0.1:9464", freeAddress(t), "counterfoil.example.com", "localhost:"+tlsPort)
	s.script(root, fmt.Sprintf("mkdir -p bin deploy etc/caddy etc/prometheus etc/systemd/system; cp %q .", binary))
	files, err := filepath.Glob("../../../deploy/*")
	must(t, err)
	for _, file := range files {
		text := local.Replace(s.fileText(file))
		if filepath.Base(file) == "Caddyfile" {
			text = onLoopback + text
		}
		must(t, os.WriteFile(filepath.Join(root, "deploy", filepath.Base(file)), []byte(text), 0o600))
	}
	s.env = []string{"ROOT=" + root}
	out := s.script(root, standIns+local.Replace(strings.Join(s.docBlocks("serve.md", "sh"), ""))+`
counterfoil export --format csv --kind sale --out -
systemd-analyze verify etc/systemd/system/*
promtool test rules deploy/alerts_test.yml`)
	s.says(out, `counterfoil_entries_total{outcome="accepted"} 1`, "Restored ", ".replaced-", "acme,north,s-1,")
}

func TestTheImageHoldsTheCommandAndDoesNotRunAsRoot(t *testing.T) {
	s, folder := newSite(t), t.TempDir()
	out := s.script(folder, fmt.Sprintf(`cp %q .; touch LICENSE THIRD-PARTY.txt
%q . arm64 1.0+test image.tar
crane validate --tarball image.tar
tar -xOf image.tar manifest.json "$(tar -tf image.tar | grep ^sha256)"
crane export - - <image.tar | tar -tv --numeric-owner | awk '{print $1, $2, $6}'`, binary, s.tool("../scripts/image")))
	s.says(out, `"User":"65532:65532"`, `"architecture":"arm64"`, `"Entrypoint":["counterfoil"]`, "counterfoil:1.0_test",
		"-rwxr-xr-x 0/0 usr/local/bin/counterfoil", "65532/65532 var/lib/counterfoil", "ca-certificates.crt")
}
