package hami

import "regexp"

// makers is the one table of those who make cards. All that this project knows of a maker under HAMi comes from its row.
// Where two makers' rules meet in one pod, the earlier row goes first.
var makers = []maker{
	{section: "nvidia", settings: func(c Config) settings { return &c.NVIDIA }},
	{section: "vnpus", settings: func(c Config) settings { return &c.Ascend },
		unservedForm: regexp.MustCompile(`^huawei\.com/Ascend[0-9A-Za-z]+(-\d+)?$`)},
	{section: "enflame", settings: func(c Config) settings { return &c.Enflame }},

	{section: "amd", unserved: []string{"amd.com/gpu"}},
	{section: "awsneuron", unserved: []string{"aws.amazon.com/neuron", "aws.amazon.com/neuroncore"}},
	{section: "biren", unserved: []string{"birentech.com/gpu"}},
	{section: "cambricon", unserved: []string{"cambricon.com/vmlu"}},
	{section: "hygon", unserved: []string{"hygon.com/dcunum"}},
	{section: "iluvatars", unserved: []string{"iluvatar.ai/BI-V100-vgpu", "iluvatar.ai/BI-V150-vgpu",
		"iluvatar.ai/MR-V100-vgpu", "iluvatar.ai/MR-V50-vgpu", "iluvatar.ai/vgpu"}},
	{section: "kunlun", unserved: []string{"kunlunxin.com/vxpu", "kunlunxin.com/xpu"}},
	{section: "metax", unserved: []string{"metax-tech.com/gpu", "metax-tech.com/sgpu"}},
	{section: "mthreads", unserved: []string{"mthreads.com/vgpu"}},
	{section: "vastai", unserved: []string{"vastaitech.com/va"}},
}
