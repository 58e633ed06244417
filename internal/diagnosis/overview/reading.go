package overview

import "time"

// Reading is the latest word on a cluster.
type Reading struct {
	// Cluster is the last that could be read, or nil.
	Cluster *Cluster
	// Source names where it came from, and Taken is when it was true. That is zero for a made-up cluster.
	Source string
	Taken  time.Time
	// Live is set if it will be read again.
	Live bool
	// Failure is why the latest attempt to read it failed.
	Failure error
}
