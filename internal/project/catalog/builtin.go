package catalog

import (
	"embed"
	"sync"

	"agentos/internal/project/yamldoc"
)

//go:embed builtin
var builtinFiles embed.FS

// builtin returns the entries that every project starts with. Its maps are shared.
var builtin = sync.OnceValue(func() (file File) {
	read := func(name string) string { return string(must(builtinFiles.ReadFile("builtin/" + name))) }
	doc := must(yamldoc.Parse("catalog.yml", []byte(read("catalog.yml"))))
	doc.Decode(&file)
	file = must(file, doc.Err())
	file.Project, file.FoundationalPrompt = "", read("foundation.md")
	for name, agent := range file.Agents {
		agent.Prompt = read("agents/" + name + ".md")
		file.Agents[name] = agent
	}
	for slug, skill := range file.Skills {
		skill.Body = read("skills/" + slug + ".md")
		file.Skills[slug] = skill
	}
	return file
})

// BuiltIn returns the entries that every project starts with. Do not change them.
func BuiltIn() File { return builtin() }

// must is for the embedded files, which no input can break.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
