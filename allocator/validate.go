package allocator

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// The limits on input, which docs/limits.md states. They keep every sum within 63 bits.
const (
	maxName       = 1024
	maxCards      = 256 // on a node, and in a demand
	maxSlots      = 10_000
	maxMemoryMiB  = 1 << 24
	maxCores      = 10_000
	maxHost       = 1 << 46
	maxContainers = 128
	maxDemands    = 16      // in a container
	maxGrants     = 1024    // in a request or an allocation
	maxSelectors  = 4096    // in each list of a demand
	maxWorkloads  = 100_000 // on a node
	maxMembers    = 4096    // in a gang
	maxLevels     = 8
)

func checkName(field, name string) *FieldError {
	if name == "" || len(name) > maxName {
		return badName(field, name)
	}
	return nil
}

func badName(field, name string) *FieldError {
	return badText(field, name, fmt.Sprintf("1 to %d bytes", maxName))
}

// checkSegment also refuses a slash, with which two keys could print alike.
func checkSegment(field, name string) *FieldError {
	if strings.Contains(name, "/") {
		return badText(field, name, "no slash")
	}
	return checkName(field, name)
}

func checkWorkload(key Key, host Host) *FieldError {
	return cmp.Or(checkSegment("key.namespace", key.Normal().Namespace), checkName("key.name", key.Name), host.check())
}

func (h Host) check() *FieldError {
	return cmp.Or(outOfRange("host.milliCPU", h.MilliCPU, 0, maxHost), outOfRange("host.memoryBytes", h.MemoryBytes, 0, maxHost))
}

func (r Resources) check(field string) *FieldError {
	fault := cmp.Or(outOfRange("slots", r.Slots, 0, maxSlots),
		outOfRange("memoryMiB", r.MemoryMiB, 0, maxMemoryMiB), outOfRange("cores", r.Cores, 0, maxCores))
	if fault != nil {
		fault.Field = field + "." + fault.Field
	}
	return fault
}

func (r Role) check() *FieldError { return outOfRange("role", r, App, Sidecar) }

func (p Policy) check() *FieldError {
	if p.Node != "" && p.Node.rules().ranker == nil {
		return badText("policy.node", string(p.Node), nodePolicies)
	}
	switch p.Card {
	case "", SpreadCards, BinpackCards, TopologyAware, Mutex:
		return nil
	default:
		return badText("policy.card", string(p.Card), "spread, binpack, topology-aware or mutex")
	}
}

func (all drivers) checkRequest(r *Request) *FieldError {
	if fault := r.checkHeading(); fault != nil {
		return fault
	}
	return all.checkContainers(r)
}

func (r *Request) checkHeading() *FieldError {
	return cmp.Or(checkWorkload(r.Key, r.Host), r.Policy.check(), outOfRange("the number of containers", len(r.Containers), 0, maxContainers))
}

func (all drivers) checkContainers(r *Request) *FieldError {
	for i := range r.Containers {
		c := &r.Containers[i]
		if fault := cmp.Or(c.check(r.Containers[:i]), all.checkDemands(c.Demands)); fault != nil {
			return fault.under("containers[%d]", i)
		}
	}
	return outOfRange("the sum of the counts", r.cards(), 0, maxGrants)
}

func (c *Container) check(earlier []Container) *FieldError {
	if slices.ContainsFunc(earlier, func(e Container) bool {
		return e.Name == c.Name && (c.Name != "" || c.Role == Init && e.Role == Init)
	}) {
		return badText("name", c.Name, "a name that no other container has")
	}
	if c.Align != "" && c.Align != AlignNUMA && c.Align != AlignSwitch {
		return badText("align", string(c.Align), "numa, switch or none")
	}
	return cmp.Or(c.Role.check(), outOfRange("demands (their number)", len(c.Demands), 0, maxDemands))
}

func (all drivers) checkDemands(demands []Demand) *FieldError {
	for i := range demands {
		if fault := all.checkDemand(&demands[i]); fault != nil {
			return fault.under("demands[%d]", i)
		}
	}
	return nil
}

func (d *Demand) checkRanges() *FieldError {
	fault := cmp.Or(checkName("kind", d.Kind),
		outOfRange("count", d.Count, 1, maxCards),
		outOfRange("memoryMiB", d.MemoryMiB, 0, maxMemoryMiB),
		outOfRange("memoryPercent", d.MemoryPercent, 0, 100),
		outOfRange("cores", d.Cores, 0, 100))
	if fault != nil || len(d.Modes)+len(d.Models)+len(d.AvoidModels)+len(d.IDs)+len(d.AvoidIDs) == 0 {
		return fault
	}
	return cmp.Or(checkList("modes", d.Modes), checkList("models", d.Models), checkList("avoidModels", d.AvoidModels),
		checkList("ids", d.IDs), checkList("avoidIDs", d.AvoidIDs))
}

func (all drivers) checkDemand(d *Demand) *FieldError {
	if fault := d.checkRanges(); fault != nil {
		return fault
	}
	serving := all[d.Kind]
	for _, mode := range d.Modes {
		if len(serving) > 0 && all.find(d.Kind, mode) == nil {
			return badText("modes", mode, fmt.Sprintf("one of %q", all.modes(d.Kind)))
		}
	}
	for _, driver := range serving {
		if !d.allowsMode(driver.Mode) {
			continue
		}
		if fault := driver.validate(d); fault != nil {
			return fault
		}
	}
	return nil
}

func checkList(field string, list []string) *FieldError {
	if len(list) > maxSelectors {
		return outOfRange(field+" (their number)", len(list), 0, maxSelectors)
	}
	for _, item := range list {
		if fault := checkName(field, item); fault != nil {
			return fault
		}
	}
	return nil
}

func (all drivers) checkNode(n *Node) *FieldError {
	if fault := cmp.Or(checkSegment("key.namespace", n.Key.Namespace), checkSegment("key.name", n.Key.Name), n.Host.check(),
		outOfRange("the number of devices", len(n.Devices), 0, maxCards),
		outOfRange("the number of cards in links", n.Links.Len(), 0, len(n.Devices))); fault != nil {
		return fault
	}
	if n.Unregistered && len(n.Devices) > 0 {
		return &FieldError{Field: "unregistered", Got: "true", Want: "false on a node with devices"}
	}
	for i := range n.Devices {
		if fault := all.checkDevice(&n.Devices[i], n.Devices[:i]); fault != nil {
			return fault.under("devices[%d]", i)
		}
	}
	return nil
}

func (all drivers) checkDevice(d *Device, earlier []Device) *FieldError {
	switch {
	case len(all[d.Kind]) == 0:
		return badText("kind", d.Kind, "a kind that a backend serves")
	case all.find(d.Kind, d.Mode) == nil:
		return badText("mode", d.Mode, fmt.Sprintf("one of %q", all.modes(d.Kind)))
	case slices.ContainsFunc(earlier, func(e Device) bool { return e.ID == d.ID }):
		return badText("id", d.ID, "an ID that no other card of the node has")
	}
	return cmp.Or(checkName("id", d.ID), outOfRange("index", d.Index, 0, 1<<31-1), d.Capacity.check("capacity"))
}

func (a *Allocation) check() *FieldError {
	if fault := cmp.Or(checkWorkload(a.Key, a.Host), checkSegment("node.name", a.Node.Name),
		outOfRange("the number of grants", len(a.Grants), 0, maxGrants)); fault != nil {
		return fault
	}
	if !a.Key.Sees(a.Node) {
		return badText("node.namespace", a.Node.Namespace, "the workload's own or default")
	}
	return checkGrants(a.Grants)
}

func checkGrants(grants []Grant) *FieldError {
	for i := range grants {
		if fault := grants[i].check(); fault != nil {
			return fault.under("grants[%d]", i)
		}
	}
	return nil
}

func (g *Grant) check() *FieldError {
	if p := g.Placement; !p.Valid() && (p.Start != 0 || p.Size != 0) {
		return &FieldError{Field: "placement", Got: fmt.Sprintf("%d slices from %d", p.Size, p.Start), Want: "one or more of the first 64"}
	}
	return cmp.Or(checkName("deviceID", g.DeviceID), g.Resources.check("resources"), g.Role.check())
}
