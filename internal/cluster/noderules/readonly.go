package noderules

import "github.com/accelfit/accelfit/allocator"

// WhyReadOnly says why a node takes no pod with this request, given what hami.Codec.ReadOnly says of the node. It is empty if the node does.
func WhyReadOnly(r allocator.Request, whyByKind map[string]string) string {
	for _, c := range r.Containers {
		for _, d := range c.Demands {
			if why := whyByKind[d.Kind]; why != "" {
				return why
			}
		}
	}
	return ""
}
