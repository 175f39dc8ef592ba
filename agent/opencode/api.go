package opencode

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"
)

// api is the process's own HTTP port, for what ACP does not tell: retries, status
// codes and the running cost. Nothing that protects the user depends on it.
type api struct{ port, password string }

// direct uses no proxy, and keeps no connection that would outlive the process.
var direct = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 30 * time.Second}

// query calls the API of the lane in dir.
func query[T any](ctx context.Context, a api, method, path, dir string) (answer T, err error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://127.0.0.1:"+a.port+path, nil)
	if err != nil {
		return answer, err
	}
	request.SetBasicAuth("opencode", a.password)
	request.Header.Set("X-Opencode-Directory", url.PathEscape(dir))
	response, err := direct.Do(request)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		body, _ := io.ReadAll(io.LimitReader(response.Body, 4<<10))
		return answer, errors.New(string(body))
	}
	return answer, json.NewDecoder(response.Body).Decode(&answer)
}

func get[T any](ctx context.Context, s *session, path string) (T, error) {
	return query[T](ctx, s.server.api, http.MethodGet, path, s.dir)
}
