package config

import "math"

// Keys of the web UI.
var (
	UIPort = declare("ui.port", 8080, DaemonScope,
		"The port of the web UI and its endpoints. 0 takes any free port, as happens too if this is unset and 8080 is taken.").atMost(math.MaxUint16)
	UIHost = declare("ui.host", "", DaemonScope,
		"The address on which a Nimbus serves the web UI. Unset, it is rainband.listen.address.")
	UINames = declare("rainband.ui.names", []string(nil), DaemonScope,
		"Further host names by which the web UI may be reached, such as that of a proxy.")
	UICertificate = declare("rainband.ui.certificate.file", "", DaemonScope,
		"A PEM file with the web UI's key and certificate. Unset, it uses the credential's beyond loopback, and no TLS on loopback.")
)
