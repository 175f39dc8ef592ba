package environ

import "os"

// LoginVariables lead to the key agents and the desktop of one login, which end with it.
var LoginVariables = []string{
	"SSH_AUTH_SOCK", "SSH_AGENT_PID", "SSH_ASKPASS", "SSH_ASKPASS_REQUIRE", "GPG_TTY", "GPG_AGENT_INFO", "KRB5CCNAME",
	"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS",
}

// AdoptLogin gives this process, and so what it starts from now on, the login variables of an environment.
func AdoptLogin(login Env) {
	for _, name := range LoginVariables {
		// Neither call fails for these names.
		if value := login.Get(name); value != "" {
			_ = os.Setenv(name, value)
		} else {
			_ = os.Unsetenv(name)
		}
	}
}
