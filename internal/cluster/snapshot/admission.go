package snapshot

import (
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/input/dump"
)

// Admit runs HAMi's webhook, as its chart sets it up, on a pod that is yet to be created.
// The admission is zero for one that exists already, or that opts out.
func (s *Snapshot) Admit(p *dump.Pod, scheduler string) (hami.Admission, error) {
	if p.Exists() || s.OptsOut(p) {
		return hami.Admission{}, nil
	}
	written := p.Pod
	written.NodeName = p.PinnedTo
	return hami.Webhook{Codec: s.Codec, SchedulerName: scheduler, OverwriteDefault: true}.Admit(written)
}

// OptsOut reports whether a label on the pod or on its namespace keeps it from HAMi's webhook.
func (s *Snapshot) OptsOut(p *dump.Pod) bool {
	ignored := func(labels map[string]string) bool { return labels["hami.io/webhook"] == "ignore" }
	return ignored(p.Facts.Labels) || ignored(s.Namespaces[p.Key.Namespace].Labels)
}
