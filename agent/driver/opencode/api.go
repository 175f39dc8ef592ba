package opencode

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"time"
)

const queryTimeout = 30 * time.Second

// api is a process's HTTP port, as seen from the lane in dir.
type api struct{ port, password, dir string }

// direct uses no proxy, and keeps no connection that would outlive the process.
var direct = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

// statusError is an answer that is no success.
type statusError struct {
	status int
	body   []byte
}

func (r *statusError) Error() string { return http.StatusText(r.status) + ": " + string(r.body) }

// open makes a request whose body is JSON or nil. The caller closes the answer.
func (a api) open(ctx context.Context, method, path string, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://127.0.0.1:"+a.port+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.SetBasicAuth("opencode", a.password)
	request.Header.Set("X-Opencode-Directory", url.PathEscape(a.dir))
	request.Header.Set("Content-Type", "application/json")
	response, err := direct.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		said, _ := io.ReadAll(io.LimitReader(response.Body, 4<<10))
		return nil, &statusError{response.StatusCode, said}
	}
	return response.Body, nil
}

// order makes a request whose answer tells nothing.
func (a api) order(ctx context.Context, method, path string, body []byte) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	answer, err := a.open(ctx, method, path, body)
	if err != nil {
		return err
	}
	return answer.Close()
}

// query makes a request whose answer is JSON.
func query[T any](ctx context.Context, a api, method, path string, body []byte) (answer T, err error) {
	stream, err := a.open(ctx, method, path, body)
	if err != nil {
		return answer, err
	}
	defer stream.Close()
	err = json.NewDecoder(stream).Decode(&answer)
	return answer, err
}

func get[T any](ctx context.Context, a api, path string) (T, error) {
	return query[T](ctx, a, http.MethodGet, path, nil)
}
