package dump

import (
	"encoding/json"

	"github.com/accelfit/accelfit/internal/input/manifest"
)

// PriorityClass is a PriorityClass.
type PriorityClass struct {
	Origin
	Name                     string
	Value                    int32
	NeverPreempts, IsDefault bool
}

const never = "Never"

func (p *parsed) priorityClass() PriorityClass {
	var given struct {
		Value            int32
		PreemptionPolicy string
		GlobalDefault    bool
	}
	name := p.Metadata.key("").Name
	origin := Origin{p.source, manifest.NameMismatch("priorityclass "+name, json.Unmarshal(p.json, &given))}
	return PriorityClass{origin, name, given.Value, given.PreemptionPolicy == never, given.GlobalDefault}
}

// GivePriorities does for the pods that are yet to be created what the API server would. A class that the input lacks
// is known by a pod that has it. Failing that, the pod is left with PriorityUnknown.
func (d *Dump) GivePriorities() {
	classes := map[string]PriorityClass{}
	for i := range d.Pods {
		if p := &d.Pods[i]; p.Exists() && p.Facts.PriorityClass != "" {
			classes[p.Facts.PriorityClass] = PriorityClass{Value: p.Priority, NeverPreempts: p.NeverPreempts}
		}
	}
	for _, class := range d.PriorityClasses {
		if class.Fault != nil {
			continue
		}
		classes[class.Name] = class
		if lowest, given := classes[""]; class.IsDefault && (!given || class.Value < lowest.Value) {
			classes[""] = class
		}
	}
	for i := range d.Pods {
		if d.Pods[i].Exists() {
			continue
		}
		for _, p := range d.Pods[i].Templates() {
			if class, known := classes[p.Facts.PriorityClass]; p.Priority == 0 {
				p.Priority, p.NeverPreempts = class.Value, p.NeverPreempts || class.NeverPreempts
				p.PriorityUnknown = !known && p.Facts.PriorityClass != ""
			}
		}
	}
}
