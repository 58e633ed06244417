package web

import (
	"fmt"
	"strings"

	"github.com/accelfit/accelfit/internal/diagnosis/explain"
	"github.com/accelfit/accelfit/internal/diagnosis/overview"
	"github.com/accelfit/accelfit/internal/diagnosis/why"
)

// explanation is an answer about pods, and the request that leads back to it.
type explanation struct {
	*request
	Result *explain.Result
	// Manifest is the pod that was made of the form.
	Manifest string
}

func showPod(r *request) (explanation, error) {
	result, err := r.Cluster.Pod(r.ctx, r.Form.Get("name"))
	if err != nil {
		return explanation{}, missingError{err}
	}
	return explanation{request: r, Result: &result}, nil
}

func showFit(r *request) (e explanation, err error) {
	manifest := r.Paste
	if !r.Pasted() {
		if !r.Form.Has("card") {
			return e, nil
		}
		ask := overview.Ask{Card: r.Form.Get("card"), Cards: r.Form.Get("cards"), MemoryMiB: r.Form.Get("memory"), Cores: r.Form.Get("cores"), Namespace: r.Form.Get("namespace")}
		if manifest, err = r.Cluster.Manifest(ask); err != nil {
			return e, err
		}
	}
	result, err := r.Cluster.Fit(r.ctx, manifest)
	if err != nil {
		return e, err
	}
	if len(result.Answers) == 1 && result.Answers[0].Err != nil { // it is bad input, and belongs beside the form
		return e, result.Answers[0].Err
	}
	e = explanation{request: r, Result: &result}
	if !r.Pasted() {
		e.Manifest = manifest
	}
	return e, nil
}

func showWhy(r *request) (*why.Result, error) {
	if !r.Pasted() {
		return nil, nil
	}
	result, err := why.Read(strings.NewReader(r.Paste))
	if err != nil {
		return nil, fmt.Errorf("the text: %w", err)
	}
	return &result, nil
}
