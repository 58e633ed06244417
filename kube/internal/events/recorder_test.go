package events

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

func TestCut(t *testing.T) {
	exact := strings.Repeat("a", MaxMessage)
	assert.Equal(t, exact, Cut(exact))
	for _, text := range []string{exact + "a", strings.Repeat("é", MaxMessage), "a" + strings.Repeat("é", MaxMessage)} {
		cut := Cut(text)
		assert.True(t, len(cut) <= MaxMessage && utf8.ValidString(cut) && strings.HasSuffix(cut, "(cut short)"), cut)
	}
}

func TestEventOfTheLongestNameIsValid(t *testing.T) {
	pod := corev1.ObjectReference{Name: strings.Repeat("a-", 126) + "a"}
	event := (&Recorder{}).event(entry{about: pod, message: func() string { return "" }})
	assert.Empty(t, validation.IsDNS1123Subdomain(event.Name))
}

func TestFullQueueCountsWhatItDrops(t *testing.T) {
	dropped := 0
	r := &Recorder{dropped: func() { dropped++ }}
	r.Warn(&corev1.Pod{}, "Reason", "no writer takes this")
	assert.Equal(t, 1, dropped)
	assert.NoError(t, r.Flush(t.Context()))
}
