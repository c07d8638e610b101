package io.calve.it.project;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;

/** The classes that Calve ships, without the libraries that it bundles. */
final class Product {
  static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(
              location ->
                  !location.contains("/io/calve/it/")
                      && !location.contains("/io/calve/shaded/")
                      && !location.contains("/test/")
                      && !location.contains("/test-classes/"))
          .importPackages("io.calve");

  private Product() {}
}
