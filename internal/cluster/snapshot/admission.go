package snapshot

import (
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/input/dump"
)

// Admit runs HAMi's webhook, as its chart sets it up, on a pod that is yet to be created.
// The admission is zero for one that exists already, or that opts out.
func (s *Snapshot) Admit(p *dump.Pod, scheduler string) (hami.Admission, error) {
	exists := p.Holds() || p.Finished() || p.Kind == "Pod" && p.Submitted
	if exists || p.SkipsWebhook {
		return hami.Admission{}, nil
	}
	written := p.Pod
	written.NodeName = p.PinnedTo
	return hami.Webhook{Codec: s.Codec, SchedulerName: scheduler, OverwriteDefault: true}.Admit(written)
}
