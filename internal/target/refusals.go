package target

import "agentos/internal/domain"

// The ways in which every Target refuses.

// InUse is the error for a volume that a sandbox has.
func InUse(volume string) error {
	return domain.Problemf(domain.CodeConflict, "volume %s is in use by a sandbox", volume).Then("Close that sandbox first.")
}

// NoVolume is the error of sealing a volume that is missing.
func NoVolume(volume string) error {
	return domain.Problemf(domain.CodeNotFound, "there is no volume %s", volume).Then("Start a sandbox on it first.")
}

// NoLayer is the error of starting on a layer that is missing.
func NoLayer(layer string) error {
	return domain.Problemf(domain.CodeNotFound, "there is no layer %s", layer).Then("Seal it before starting a volume on it.")
}

// Sealed is the error of using a layer as a volume.
func Sealed(layer string) error {
	return domain.Problemf(domain.CodeConflict, "%s is a sealed layer", layer).Then("Start a new volume on top of it.")
}

// HasLayers is the error of sealing a volume that rests on layers.
func HasLayers(volume string) error {
	return domain.Problemf(domain.CodeInvalid, "volume %s has layers of its own", volume).Then("Seal a volume that started empty.")
}

// NameTaken is the error of sealing under another volume's name.
func NameTaken(layer string) error {
	return domain.Problemf(domain.CodeConflict, "%s is the name of a volume", layer).Then("Give the layer another name.")
}

// RestsOn is the error of removing a layer that a volume needs.
func RestsOn(volume, layer string) error {
	return domain.Problemf(domain.CodeConflict, "volume %s rests on layer %s", volume, layer).Then("Remove that volume first.")
}
