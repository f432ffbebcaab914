package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"trainc.dev/trainc/internal/compile/load"
	"trainc.dev/trainc/internal/cuemod"
	"trainc.dev/trainc/internal/vet"
)

func newModCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mod",
		Short: "Publish and depend on libraries of profiles",
		Long: `A library is a CUE module, and these commands do what a team needs of "cue mod".
CUE_REGISTRY names the registry, and CUE_CACHE_DIR the cache.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "get [MODULE[@VERSION]...]",
		Short: "Depend on libraries, and fetch all dependencies for use offline",
		Long: `Get records each library in cue.mod/module.cue, and then puts all dependencies in the cache.

VERSION is one such as v1.2.3, or v1 or latest (the default) for the newest, or
none to drop the library.`,
		RunE: wrapModuleCommand(runModGet),
	}, &cobra.Command{
		Use:   "publish VERSION",
		Short: "Vet this module, and upload its CUE files to the registry",
		Args:  cobra.ExactArgs(1),
		RunE:  wrapModuleCommand(runModPublish),
	}, &cobra.Command{
		Use:   "refresh",
		Short: "Rewrite cue.mod/pkg/trainc.dev, the copy of trainc's packages that cue and editors read",
		Args:  cobra.NoArgs,
		RunE: wrapModuleCommand(func(_ *cobra.Command, module *cuemod.Module, _ []string) error {
			return cuemod.WriteCopy(module.Root)
		}),
	})
	return cmd
}

func wrapModuleCommand(run func(*cobra.Command, *cuemod.Module, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		module, err := cuemod.Open(".")
		if err != nil {
			return err
		}
		return run(cmd, module, args)
	}
}

func runModGet(cmd *cobra.Command, module *cuemod.Module, queries []string) error {
	var versions strings.Builder
	for _, query := range queries {
		version, err := module.Get(cmd.Context(), query)
		if err != nil {
			return err
		}
		versions.WriteString(version + "\n")
	}
	if err := module.Download(cmd.Context()); err != nil || len(queries) == 0 {
		return err
	}
	if err := module.Save(); err != nil {
		return err
	}
	_, err := fmt.Fprint(cmd.OutOrStdout(), versions.String())
	return err
}

func runModPublish(cmd *cobra.Command, module *cuemod.Module, args []string) error {
	release, err := module.PrepareRelease(args[0])
	if err != nil {
		return err
	}
	// Diagnostics then have the same paths as the files of the release.
	if err := os.Chdir(module.Root); err != nil {
		return err
	}
	var paths []string
	for _, name := range release.Files {
		paths = append(paths, filepath.FromSlash(name))
	}
	diagnostics, err := vet.CheckPaths(paths, vet.Options{})
	if err != nil {
		return err
	}
	if !diagnostics.HasErrors() {
		untidy, err := load.CheckTidy(cmd.Context(), module, paths)
		if err != nil {
			return err
		}
		diagnostics.Add(untidy...)
	}
	if err := reportDiagnostics(cmd, diagnostics, nil); err != nil {
		return err
	}
	if err := release.Publish(cmd.Context()); err != nil {
		return err
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), "published", release.Version)
	return err
}
