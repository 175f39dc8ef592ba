package repotest

import "testing"

// Sample makes a repository of SampleFiles.
func Sample(t testing.TB) string {
	t.Helper()
	return New(t, SampleFiles())
}

// SampleFiles is a small Go web service whose test passes. It defines NewRouter at
// api/router.go:6, clientIP at api/util.go:9 and listOrders at api/orders.go:14.
func SampleFiles() Files {
	return Files{
		"go.mod":     "module shop\n\ngo 1.22\n",
		".gitignore": "/shop\n*.log\n",
		"README.md":  "# shop\n\nA small public API for orders. Run its tests with `go test ./...`.\n",
		"main.go": `package main

import (
	"log"
	"net/http"

	"shop/api"
)

func main() {
	log.Fatal(http.ListenAndServe("127.0.0.1:8080", api.NewRouter()))
}
`,
		"api/router.go": `package api

import "net/http"

// NewRouter serves the public API.
func NewRouter() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /orders", listOrders)
	return mux
}
`,
		"api/util.go": `package api

import (
	"net"
	"net/http"
)

// clientIP is the address that a request came from.
func clientIP(r *http.Request) string {
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	return host
}
`,
		"api/orders.go": `package api

import (
	"encoding/json"
	"log"
	"net/http"
)

// Order is one purchase.
type Order struct {
	ID int
}

func listOrders(w http.ResponseWriter, r *http.Request) {
	log.Println("orders for", clientIP(r))
	_ = json.NewEncoder(w).Encode([]Order{{ID: 1}})
}
`,
		"api/orders_test.go": `package api

import (
	"net/http/httptest"
	"testing"
)

func TestListOrders(t *testing.T) {
	w := httptest.NewRecorder()
	NewRouter().ServeHTTP(w, httptest.NewRequest("GET", "/orders", nil))
	if w.Code != 200 {
		t.Fatalf("status %d", w.Code)
	}
}
`,
	}
}
