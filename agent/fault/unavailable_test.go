package fault

import (
	"strings"
	"testing"
)

func TestOnlyAServiceThatWasNotReachedSuggestsTheNetwork(t *testing.T) {
	for said, network := range map[string]bool{
		"API Error: 529 Overloaded":                                       false,
		"Internal server error":                                           false,
		"unexpected status 503 Service Unavailable":                       false,
		"API Error: Unable to connect to API (ECONNREFUSED)":              true,
		"Request timed out":                                               true,
		"stream disconnected before completion: error sending request":    true,
		"Cannot connect to API: Was there a typo in the url or its port?": true,
	} {
		if message := (Program{}).Unavailable(said).Message; strings.Contains(message, "check the network") != network {
			t.Error(message)
		}
	}
}
