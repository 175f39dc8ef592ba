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

const queryTimeout = 30 * time.Second

// api is the process's own HTTP port, for what ACP does not tell: retries, status
// codes and the cost of each request. No restriction of the agent depends on it.
type api struct{ port, password string }

// direct uses no proxy, and keeps no connection that would outlive the process.
var direct = &http.Client{Transport: &http.Transport{DisableKeepAlives: true, ResponseHeaderTimeout: queryTimeout}}

// open calls the API of the lane in dir. The caller closes the answer.
func (a api) open(ctx context.Context, method, path, dir string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://127.0.0.1:"+a.port+path, nil)
	if err != nil {
		return nil, err
	}
	request.SetBasicAuth("opencode", a.password)
	request.Header.Set("X-Opencode-Directory", url.PathEscape(dir))
	response, err := direct.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		body, _ := io.ReadAll(io.LimitReader(response.Body, 4<<10))
		return nil, errors.New(string(body))
	}
	return response.Body, nil
}

// query is open for an answer in JSON.
func query[T any](ctx context.Context, a api, method, path, dir string) (answer T, err error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	body, err := a.open(ctx, method, path, dir)
	if err != nil {
		return answer, err
	}
	defer body.Close()
	return answer, json.NewDecoder(body).Decode(&answer)
}

func get[T any](ctx context.Context, s *session, path string) (T, error) {
	return query[T](ctx, s.server.api, http.MethodGet, path, s.dir)
}
